package capitest

import (
	"context"
	"crypto/tls"
	"slices"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

// etcd is a cluster's etcd membership, as the control-plane manager reads and changes it. It stores no data.
type etcd struct {
	pb.UnimplementedClusterServer
	pb.UnimplementedMaintenanceServer
	server  *grpc.Server
	address string

	mu             sync.Mutex
	members        []*pb.Member
	leader, lastID uint64
}

var errNoMember = status.Error(codes.NotFound, "no such member")

func startEtcd(ctx context.Context, config *tls.Config) (*etcd, error) {
	listener, err := listen(ctx, "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &etcd{server: grpc.NewServer(grpc.Creds(credentials.NewTLS(config))), address: listener.Addr().String(), leader: 1}
	pb.RegisterClusterServer(e.server, e)
	pb.RegisterMaintenanceServer(e.server, e)
	go func() { _ = e.server.Serve(listener) }() // It returns when the server is stopped.
	return e, nil
}

func (e *etcd) has(name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.members, func(m *pb.Member) bool { return m.Name == name })
}

func (e *etcd) add(name string) {
	if e.has(name) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lastID++
	e.members = append(e.members, &pb.Member{ID: e.lastID, Name: name})
}

func (e *etcd) index(id uint64) int {
	return slices.IndexFunc(e.members, func(m *pb.Member) bool { return m.ID == id })
}

func (e *etcd) MemberList(context.Context, *pb.MemberListRequest) (*pb.MemberListResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return &pb.MemberListResponse{Header: &pb.ResponseHeader{ClusterId: 1}, Members: slices.Clone(e.members)}, nil
}

func (e *etcd) MemberRemove(_ context.Context, req *pb.MemberRemoveRequest) (*pb.MemberRemoveResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := e.index(req.ID)
	if i < 0 {
		return nil, errNoMember
	}
	if e.members = slices.Delete(e.members, i, i+1); e.leader == req.ID && len(e.members) > 0 {
		e.leader = e.members[0].ID
	}
	return &pb.MemberRemoveResponse{}, nil
}

func (e *etcd) MoveLeader(_ context.Context, req *pb.MoveLeaderRequest) (*pb.MoveLeaderResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.index(req.TargetID) < 0 {
		return nil, errNoMember
	}
	e.leader = req.TargetID
	return &pb.MoveLeaderResponse{}, nil
}

func (e *etcd) Status(context.Context, *pb.StatusRequest) (*pb.StatusResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return &pb.StatusResponse{Leader: e.leader}, nil
}

func (*etcd) Alarm(context.Context, *pb.AlarmRequest) (*pb.AlarmResponse, error) {
	return &pb.AlarmResponse{}, nil
}
