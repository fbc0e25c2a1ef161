from cupdisc.cli import main

main()
