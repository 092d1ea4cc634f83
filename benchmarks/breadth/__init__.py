"""Every feature through each interface that has it, on a small input and a large one."""
