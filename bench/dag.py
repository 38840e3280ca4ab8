"""Critical paths, beside Boost.Graph."""

import subprocess

from common import make_parser

if __name__ == "__main__":
    arguments = make_parser(__doc__).parse_args()
    subprocess.run(["bench_dag", *["--quick"] * arguments.quick], check=True)
