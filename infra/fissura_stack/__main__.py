from fissura_stack.cli import main

main()
