from perceptlab.cli import main

main(prog_name="perceptlab")
