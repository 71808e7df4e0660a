"""perceptlab beside its peers. `make bench` runs them; docs/benchmarks.md has the figures."""
