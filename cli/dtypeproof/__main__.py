from dtypeproof.main import main

main()
