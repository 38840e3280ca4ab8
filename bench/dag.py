"""Critical paths beside Boost.Graph and plain loops, and then the other questions about graphs."""

from common import make_parser, run_native
from dag_queries import bench_queries

if __name__ == "__main__":
    arguments = make_parser(__doc__).parse_args()
    run_native("bench_dag", arguments)
    bench_queries(arguments)
