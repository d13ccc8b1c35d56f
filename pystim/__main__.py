from pystim.cli import main

main()
