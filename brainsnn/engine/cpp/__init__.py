"""C++ headers and the Jinja templates of kernels. A package only so that it is installed."""
