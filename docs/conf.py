"""The manual as a site, for Sphinx. `make docs` builds it, with every warning and broken link an error."""

from sphinx.ext.napoleon import GoogleDocstring

import gym_visualrl

project, release = "gym-visualrl", gym_visualrl.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_copybutton"]
html_theme, html_title = "furo", f"{project} {release}"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_inherit_docstrings = False
add_module_names = False


def read_arguments(app, what, name, documented, options, lines):
    """Only for functions: in an attribute's docstring, Napoleon would take a colon for a type's end."""
    if lines and lines[0].startswith("Alias for field number"):  # A named tuple's field with no docstring.
        lines.clear()
    if what in ("function", "method"):
        lines[:] = GoogleDocstring(lines, what=what).lines()


def setup(app):
    app.connect("autodoc-process-docstring", read_arguments, priority=400)
