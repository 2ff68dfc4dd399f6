from wattsieve.cli.app import main

main()
