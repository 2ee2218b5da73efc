package world

import (
	"context"
	"fmt"
	"os"

	"keeper.dev/keeper/internal/testenv"
)

const keeperPackage = "./cmd/keeper"

// raceVariable says which scenarios run a keeper with the race detector: "all", or the "busiest".
const raceVariable = "KEEPER_RACE"

// binaryVariable names a keeper to run in place of this checkout's, such as one from `make dist`.
const binaryVariable = "KEEPER_BINARY"

func buildKeeper(ctx context.Context) (string, error) {
	if binary := os.Getenv(binaryVariable); binary != "" {
		fmt.Println("world: running", binary)
		return binary, nil
	}
	if os.Getenv(raceVariable) == "all" {
		return testenv.BuildWithRaceDetector(ctx, keeperPackage)
	}
	return testenv.Build(ctx, keeperPackage)
}

// UseBinary makes the world run another keeper than this checkout's, such as an earlier release's.
func (w *World) UseBinary(path string) { w.keeper = path }

// Busiest says that this is one of the stories in which the controller does the most at once. Under `make test`, each
// keeper that it starts from now on has the race detector. Only a test that does not run in parallel with others may call it.
func (s *Story) Busiest() {
	s.Helper()
	if os.Getenv(raceVariable) != "busiest" {
		return
	}
	usual := s.keeper
	raced, err := testenv.BuildWithRaceDetector(s.Context(), keeperPackage)
	s.Check(err)
	s.UseBinary(raced)
	s.Cleanup(func() { s.UseBinary(usual) })
}
