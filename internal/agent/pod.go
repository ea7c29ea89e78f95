package agent

// A client in a pod takes its calls on a Unix socket, which no mesh sees and which needs neither the API server, the
// kubelet nor the runtime. An agent beside the node passes them on.
const (
	// PodRole is the program's argument in the pod. Beside the node, RelayRole comes before the ID of that container.
	PodRole, RelayRole = "pod", "relay"
	// SocketDir is a folder of the pod's container in which it may write.
	SocketDir = "/vlab"
)
