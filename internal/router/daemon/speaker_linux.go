package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/osrg/gobgp/v4/api"
	"github.com/osrg/gobgp/v4/pkg/apiutil"
	"github.com/osrg/gobgp/v4/pkg/packet/bgp"
	"github.com/osrg/gobgp/v4/pkg/server"

	"vlab/internal/router"
)

// routerID is the same in every lab, also in one without IPv4. No node has it, as it is set aside for documentation.
const routerID = "192.0.2.1"

// speaker takes sessions from any host on its subnets, in any AS. It opens none, and advertises nothing.
type speaker struct {
	router.Config
	log    *slog.Logger
	server *server.BgpServer
	// changed is signalled when the best paths may have.
	changed chan struct{}
}

func newSpeaker(config router.Config, log *slog.Logger) *speaker {
	s := &speaker{config, log, server.NewBgpServer(server.LoggerOption(log, new(slog.LevelVar))), make(chan struct{}, 1)}
	go s.server.Serve()
	return s
}

// start listens on a port, and tells ended of each session that does.
func (s *speaker) start(ctx context.Context, port int32, ended func(peer netip.Addr)) error {
	global := &api.Global{Asn: s.ASN, RouterId: routerID, ListenPort: port, UseMultiplePaths: true}
	for _, own := range s.Addresses {
		global.ListenAddresses = append(global.ListenAddresses, own.Addr().String())
	}
	if err := s.server.StartBgp(ctx, &api.StartBgpRequest{Global: global}); err != nil {
		return fmt.Errorf("start BGP: %w", err)
	}
	nothing := &api.PolicyAssignment{Name: "global", Direction: api.PolicyDirection_POLICY_DIRECTION_EXPORT, DefaultAction: api.RouteAction_ROUTE_ACTION_REJECT}
	if err := s.server.SetPolicyAssignment(ctx, &api.SetPolicyAssignmentRequest{Assignment: nothing}); err != nil {
		return fmt.Errorf("set the export policy: %w", err)
	}
	err := s.server.WatchEvent(ctx, server.WatchEventMessageCallbacks{
		OnBestPath: func([]*apiutil.Path, time.Time) {
			select {
			case s.changed <- struct{}{}:
			default:
			}
		},
		OnPeerUpdate: func(e *apiutil.WatchEventMessage_PeerEvent, _ time.Time) {
			if e.Type == apiutil.PEER_EVENT_STATE && e.Peer.State.SessionState == bgp.BGP_FSM_IDLE {
				ended(e.Peer.State.NeighborAddress)
			}
		},
	}, server.WatchBestPath(false), server.WatchPeer())
	if err != nil {
		return fmt.Errorf("watch the paths: %w", err)
	}
	return s.admit(ctx)
}

func (s *speaker) admit(ctx context.Context) error {
	const name = "nodes"
	// With a shorter hold time from the neighbour, gobgp sends its keepalives at a third of that.
	hold := uint64(s.Hold.Seconds())
	group := &api.PeerGroup{
		Conf:   &api.PeerGroupConf{PeerGroupName: name},
		Timers: &api.Timers{Config: &api.TimersConfig{HoldTime: hold, KeepaliveInterval: hold / 3}},
	}
	for _, family := range unicast() {
		group.AfiSafis = append(group.AfiSafis, &api.AfiSafi{Config: &api.AfiSafiConfig{Family: apiutil.ToApiFamily(family.Afi(), family.Safi()), Enabled: true}})
	}
	if err := s.server.AddPeerGroup(ctx, &api.AddPeerGroupRequest{PeerGroup: group}); err != nil {
		return fmt.Errorf("add the peer group: %w", err)
	}
	for _, own := range s.Addresses {
		neighbours := &api.DynamicNeighbor{Prefix: own.Masked().String(), PeerGroup: name}
		if err := s.server.AddDynamicNeighbor(ctx, &api.AddDynamicNeighborRequest{DynamicNeighbor: neighbours}); err != nil {
			return fmt.Errorf("admit %s: %w", own.Masked(), err)
		}
	}
	return nil
}

func unicast() []bgp.Family { return []bgp.Family{bgp.RF_IPv4_UC, bgp.RF_IPv6_UC} }

// drop ends a neighbour's session, and with it its routes.
func (s *speaker) drop(ctx context.Context, peer netip.Addr) {
	if err := s.server.ResetPeer(ctx, &api.ResetPeerRequest{Address: peer.String(), Communication: "BFD is down"}); err != nil {
		s.log.Info("no session to end", "peer", peer, "error", err)
	}
}
