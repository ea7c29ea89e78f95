package workload

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
)

const redisPort = 6379

func (p Port) transport() corev1.Protocol {
	if p.UDP {
		return corev1.ProtocolUDP
	}
	return corev1.ProtocolTCP
}

func (s Spec) listeners() (all agent.Listeners) {
	for _, p := range s.Ports {
		all = append(all, p.Listener)
	}
	return all
}

// ownPorts returns those of vlab's own Service, which count up from 80.
func (s Spec) ownPorts() []corev1.ServicePort {
	if !s.OwnServer() {
		return []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: redisPort, TargetPort: intstr.FromInt(redisPort)}}
	}
	ports := make([]corev1.ServicePort, len(s.Ports))
	for i, p := range s.Ports {
		ports[i] = corev1.ServicePort{Protocol: p.transport(), Port: int32(80 + i), TargetPort: intstr.FromInt(agent.ServerPort(i))}
		if len(ports) > 1 { // a mesh would take a protocol's name for an order
			ports[i].Name = fmt.Sprint("port", ports[i].Port)
		}
	}
	return ports
}

// findPort returns the one of a user's Service that some clients want.
func findPort(service *corev1.Service, wanted Port) (corev1.ServicePort, error) {
	var choices []string
	var elsewhere corev1.Protocol
	for _, port := range service.Spec.Ports {
		names := slices.DeleteFunc([]string{strconv.Itoa(int(port.Port)), port.Name}, func(name string) bool { return name == "" })
		switch named := slices.Contains(names, wanted.Wanted); {
		case port.Protocol == wanted.transport() && named:
			return port, nil
		case port.Protocol == wanted.transport():
			choices = append(choices, names...)
		case named:
			elsewhere = port.Protocol
		}
	}
	problem := fmt.Sprintf("it has no %s port", wanted.transport())
	if len(choices) > 0 {
		problem += fmt.Sprintf(" %s, only %s", wanted.Wanted, phrase.And(choices))
	}
	if elsewhere != "" {
		return corev1.ServicePort{}, fmt.Errorf("%s: %s is a port in %s, which does not fit the clients' protocol", problem, wanted.Wanted, elsewhere)
	}
	return corev1.ServicePort{}, errors.New(problem)
}

// ServicePort returns the number by which clients ask for the i-th of [Spec.Ports].
func (w *Workload) ServicePort(i int) int {
	if w.None {
		return cluster.APIPort
	}
	return int(w.backend.ports[i].Port)
}

// TargetPort returns the number on which the replicas listen for the i-th of [Spec.Ports].
func (w *Workload) TargetPort(i int) int { return w.backend.targets[i] }

// findTargets returns the numbers behind the Service's target ports, which may be names.
func (w *Workload) findTargets() []int {
	targets := make([]int, len(w.backend.ports))
	for _, slice := range w.slicesOf(w.Name(), w.backend.families[0]) {
		for _, found := range slice.Ports {
			for i, port := range w.backend.ports {
				if kube.ValueOf(found.Name) == port.Name {
					targets[i] = int(kube.ValueOf(found.Port))
				}
			}
		}
	}
	return targets
}
