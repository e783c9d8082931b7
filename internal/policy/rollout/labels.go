package rollout

// LabelPrefix starts the key of every label that concerns upgrades.
const LabelPrefix = "sre-capabilities.aus."

// The labels of a cluster's subscription. The last two also occur on an organization.
const (
	LabelWorkloads       = LabelPrefix + "workloads"
	LabelSchedule        = LabelPrefix + "schedule"
	LabelSoakDays        = LabelPrefix + "soak-days"
	LabelSector          = LabelPrefix + "sector"
	LabelMutexes         = LabelPrefix + "mutexes"
	LabelBlockedVersions = LabelPrefix + "blocked-versions"
	LabelGateApprovals   = LabelPrefix + "version-gate-approvals"
)

// The labels of an organization. A sector's name follows those that end in a dot.
const (
	LabelSectorDeps  = LabelPrefix + "sector-deps."
	LabelSectorLimit = LabelPrefix + "sector-max-parallel-upgrades."
	LabelInherit     = LabelPrefix + "version-data.inherit"
	LabelPublish     = LabelPrefix + "version-data.publish"
)
