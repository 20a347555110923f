"""What the operator is told: the next action, and the words of each refusal."""
