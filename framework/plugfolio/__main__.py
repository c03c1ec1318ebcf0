from plugfolio.cli import main

main()
