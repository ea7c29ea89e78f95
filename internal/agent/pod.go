package agent

// A client in a pod takes its calls on a Unix socket, which no mesh sees and which needs neither the API server, the
// kubelet nor the runtime. An agent beside the node passes them on.
const (
	// PodRole is the program's argument in the pod.
	PodRole = "pod"
	// RelayRole is its first argument beside the node, before the ID of the client's container.
	RelayRole = "relay"
	// SocketDir is a folder of the pod's container in which it may write.
	SocketDir = "/vlab"
)
