from mcpglue_cli.cli.main import main

main()
