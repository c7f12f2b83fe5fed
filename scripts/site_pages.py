"""A MkDocs hook that adds the pages which live above docs/, so that each is written once."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

PAGES = {"README.md": "index.md", "CONTRIBUTING.md": "CONTRIBUTING.md"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, page in PAGES.items():
        text = (Path(config.docs_dir).parent / source).read_text()
        files.append(File.generated(config, page, content=text.replace("](docs/", "](")))
    return files
