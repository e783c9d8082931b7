package rolejob

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// These are the fields of batch/v1 and core/v1 that a role Job uses. Importing k8s.io/api for them would slow every build.

type job struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              jobSpec   `json:"spec"`
	Status            jobStatus `json:"status,omitzero"`
}

type jobSpec struct {
	BackoffLimit int   `json:"backoffLimit"`
	Deadline     int64 `json:"activeDeadlineSeconds"`
	TTL          int   `json:"ttlSecondsAfterFinished"`
	Template     struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     podSpec           `json:"spec"`
	} `json:"template"`
}

type jobStatus struct {
	Succeeded  int                `json:"succeeded"`
	Failed     int                `json:"failed"`
	Conditions []metav1.Condition `json:"conditions"`
}

type podSpec struct {
	RestartPolicy  string      `json:"restartPolicy"`
	ServiceAccount string      `json:"serviceAccountName"`
	MountAPIToken  bool        `json:"automountServiceAccountToken"`
	InitContainers []container `json:"initContainers"`
	Containers     []container `json:"containers"`
	Volumes        []volume    `json:"volumes"`
}

type container struct {
	Name     string   `json:"name"`
	Image    string   `json:"image"`
	Command  []string `json:"command"`
	Env      []envVar `json:"env,omitempty"`
	Mounts   []mount  `json:"volumeMounts"`
	Security struct {
		AllowPrivilegeEscalation bool `json:"allowPrivilegeEscalation"`
	} `json:"securityContext"`
}

type envVar struct {
	Name  string    `json:"name"`
	Value string    `json:"value,omitempty"`
	From  envSource `json:"valueFrom,omitzero"`
}

type envSource struct {
	Secret secretKey `json:"secretKeyRef"`
}

type secretKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

type mount struct {
	Name     string `json:"name"`
	Path     string `json:"mountPath"`
	ReadOnly bool   `json:"readOnly,omitempty"`
}

type volume struct {
	Name      string          `json:"name"`
	Secret    secretVolume    `json:"secret,omitzero"`
	EmptyDir  emptyDir        `json:"emptyDir,omitzero"`
	Projected projectedVolume `json:"projected,omitzero"`
}

type secretVolume struct {
	Name string `json:"secretName"`
}

type emptyDir struct {
	SizeLimit string `json:"sizeLimit"`
}

type projectedVolume struct {
	Sources []projection `json:"sources"`
}

type projection struct {
	Token projectedToken `json:"serviceAccountToken"`
}

type projectedToken struct {
	Audience string `json:"audience"`
	Seconds  int    `json:"expirationSeconds"`
	Path     string `json:"path"`
}

type secretObject struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Immutable         bool              `json:"immutable"`
	Data              map[string][]byte `json:"data"`
}
