import brainsnn

project = "brainsnn"
author = "The brainsnn maintainers"
release = brainsnn.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "literal"
exclude_patterns = ["_build"]
html_show_copyright = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True


def setup(app):
    # scikit-learn adds these to each estimator, with links into its own manual.
    app.connect("autodoc-skip-member", lambda _, __, name, *rest: name.endswith("_request") or None)
