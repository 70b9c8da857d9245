"""The catalogues of translations, and the language now in use. See docs/languages.md."""
