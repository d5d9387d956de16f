"""The dialogue scripts, scored by the measures of knowledge elicitation, with ablations."""
