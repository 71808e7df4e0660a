from perceptlab.cli.main import main

main(prog_name="perceptlab")
