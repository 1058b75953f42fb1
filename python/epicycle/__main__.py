from epicycle._cli import main

main()
