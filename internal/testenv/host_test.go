package testenv

import (
	"net"
	"testing"
)

func TestAFreeAddressIsNotHandedOutAgain(t *testing.T) {
	address, err := FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	if reserve(address) == nil {
		t.Errorf("%s can be reserved twice", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatalf("a server cannot use it: %v", err)
	}
	if err := listener.Close(); err != nil {
		t.Error(err)
	}
}
