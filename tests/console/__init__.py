"""A package, so that its one browser closes before other tests look for browsers left running."""
