from wayfix.cli import main

main(prog_name="wayfix")
