// miniz is linked statically, and exports nothing.
#define MINIZ_EXPORT
