package main

func Example() {
	main()
	// Output:
	// transposed: f16[3 2] [11 14 22 25 33 36]
	// floor 0: f16[3 2] [0 0 0 0 11 11]
	// floor -5: f16[3 2] [-5 -5 0 0 11 11]
}
