import sys

from rewright.cli import main

sys.exit(main())
