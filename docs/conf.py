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
# Types such as "ndarray, shape (n, 3)" are prose, not links.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]


def setup(app):
    # scikit-learn adds these to each estimator, with links into its own manual.
    app.connect("autodoc-skip-member", lambda _, __, name, *rest: name.endswith("_request") or None)
