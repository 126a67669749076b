"""The tasks on whole recordings: a request goes in, the stages run in order, and a result comes out."""
