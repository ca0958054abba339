"""`python -m turnscope_viewer`, and the start of the bundled application."""

from multiprocessing import freeze_support

from turnscope_viewer.cli import main

if __name__ == "__main__":
    freeze_support()
    main()
