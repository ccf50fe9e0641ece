"""The fast tier: a small model that has the tasks in its weights, and so needs no instructions or demos."""
