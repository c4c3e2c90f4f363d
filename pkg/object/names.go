package object

// kapp's labels and annotations, which its packages do not export.
const (
	AppLabel         = "kapp.k14s.io/app"
	AssociationLabel = "kapp.k14s.io/association"
	OrphanedLabel    = "kapp.k14s.io/orphaned"
	IsAppLabel       = "kapp.k14s.io/is-app"

	CreateStrategy   = "kapp.k14s.io/create-strategy"
	DeleteStrategy   = "kapp.k14s.io/delete-strategy"
	DisableOriginal  = "kapp.k14s.io/disable-original"
	DisableWait      = "kapp.k14s.io/disable-wait"
	Exists           = "kapp.k14s.io/exists"
	Identity         = "kapp.k14s.io/identity"
	KeepOriginal     = "kapp.k14s.io/versioned-keep-original"
	LastRenewed      = "kapp.k14s.io/last-renewed-time"
	Nonce            = "kapp.k14s.io/nonce"
	Noop             = "kapp.k14s.io/noop"
	Original         = "kapp.k14s.io/original"
	OriginalMD5      = "kapp.k14s.io/original-diff-md5"
	OwnedForDeletion = "kapp.k14s.io/owned-for-deletion"
	RenewDuration    = "kapp.k14s.io/renew-duration"
	UpdateStrategy   = "kapp.k14s.io/update-strategy"
	Versioned        = "kapp.k14s.io/versioned"
)

// Other tools' annotations.
const (
	HelmRelease   = "meta.helm.sh/release-name"
	HelmNamespace = "meta.helm.sh/release-namespace"
	HelmHook      = "helm.sh/hook"
	HelmPolicy    = "helm.sh/resource-policy"
	LastApplied   = "kubectl.kubernetes.io/last-applied-configuration"
	RestartedAt   = "kubectl.kubernetes.io/restartedAt"
)

// KeptFor labels an object that is stored beside an app's record, with the value of the app's label.
const KeptFor = "terraform.carvel.dev/kept-for"

// The provider's annotations.
const (
	// LeftBy names the app, as namespace/app, that may take an unlabelled object back.
	LeftBy = "terraform.carvel.dev/left-by"
	// DeleteHooks marks the Secret that holds a release's delete hooks.
	DeleteHooks = "terraform.carvel.dev/delete-hooks"
	// Restart is on pod templates, and changes with restart_triggers.
	Restart = "terraform.carvel.dev/restart"
)

// The provider's names in managedFields.
const (
	FieldManager = "terraform-provider-carvel"
	// GuestFieldManager writes to objects that the app does not own. Their owner sees it as a controller,
	// so two apps that label one Namespace do not undo each other.
	GuestFieldManager = "carvel-guest"
)

// TemplateGeneration is the annotation in which the server counts the changes to a DaemonSet's pod template.
const TemplateGeneration = "deprecated.daemonset.template.generation"
