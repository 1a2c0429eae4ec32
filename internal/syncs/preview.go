package syncs

// PreviewAnnotation on a GitSync asks the controller for status.preview, once for each value.
const PreviewAnnotation = "metalsync.io/preview"
