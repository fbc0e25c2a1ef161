"""Named measures of a disc and its cup. docs/measures.md defines each."""
