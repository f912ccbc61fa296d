package main

import "os"

func polledStdin() (stdin *os.File, restore func()) { return os.Stdin, func() {} }
