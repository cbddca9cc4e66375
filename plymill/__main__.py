from plymill.cli.main import main

main()
