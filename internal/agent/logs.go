package agent

// Logs names the containers of one program in the namespace kube-system, running or ended.
type Logs struct {
	// Container is their name, with which that of their pods begins.
	Container string `json:"container"`
	// Since is the time of the first line that is wanted. Of a long log, most of the lines that are kept follow Focus.
	Since Time `json:"since"`
	Focus Time `json:"focus"`
}

// LogLine is a line of a log, or stands for Omitted lines that begin at its time.
type LogLine struct {
	At      Time   `json:"at"`
	Text    string `json:"text,omitempty"`
	Omitted int    `json:"omitted,omitempty"`
}
