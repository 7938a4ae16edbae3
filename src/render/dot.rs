//! The call graph for Graphviz.
