package controller

import (
	"context"
	"fmt"
	"hash/crc32"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"keeper.dev/keeper/core/object"
)

// silentPeriods is after how many retry periods without a renewal a standby stops counting on the leader.
// The leader renews once in each, and client-go has a standby look as seldom as once in 2.2.
const silentPeriods = 4

// lease is the lock of the leader election. It notes what the election reads, so a standby can tell whether anybody leads.
type lease struct {
	resourcelock.Interface
	patience time.Duration

	mu sync.Mutex
	// renewal is the time on another replica's last renewal, and seen when that was new here. Both are zero if there is none.
	renewal, seen time.Time
}

// newLease returns nil if there is no election.
func newLease(ctx context.Context, config *rest.Config, options Options) (*lease, error) {
	election := options.LeaderElection
	if !election.Enable {
		return nil, nil
	}
	holder, err := holderName(ctx, options.HealthAddr, options.MetricsAddr)
	if err != nil {
		return nil, err
	}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, object.Namespace, options.Shard.lease(),
		resourcelock.ResourceLockConfig{Identity: holder}, config, election.RenewDeadline)
	return &lease{Interface: lock, patience: silentPeriods * election.RetryPeriod}, err
}

// holderName is the same after a restart, so a leader need not wait for its own lease to run out. It is made of the pod
// or host and an address to listen on, which no two running processes share. With no fixed address it is random.
func holderName(ctx context.Context, addresses ...string) (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	machine, _ := os.ReadFile("/etc/machine-id") // it tells hosts of one name apart; a pod needs none
	for _, address := range addresses {
		if address == "" || address == "0" || strings.HasSuffix(address, ":0") {
			continue
		}
		// The election may begin before the listeners do, so a second process has to be stopped here.
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s_%08x_%s", host, crc32.ChecksumIEEE(machine), address), listener.Close()
	}
	return host + "_" + string(uuid.NewUUID()), nil
}

// Get implements resourcelock.Interface.
func (l *lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return record, raw, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch renewal := record.RenewTime.Time; {
	case record.HolderIdentity == "" || record.HolderIdentity == l.Identity():
		l.renewal, l.seen = time.Time{}, time.Time{}
	case l.seen.IsZero() && renewal.Before(time.Now()):
		// Clocks differ, so the holder's counts only at first sight.
		l.renewal, l.seen = renewal, renewal
	case !renewal.Equal(l.renewal):
		l.renewal, l.seen = renewal, time.Now()
	}
	return record, raw, nil
}

// renewedByAnother reports whether another replica is known to lead.
func (l *lease) renewedByAnother() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.seen) < l.patience
}
