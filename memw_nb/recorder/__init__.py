"""From what a person or a cell does on a desktop to steps, without their secrets."""
