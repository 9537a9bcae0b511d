#pragma once
#include "engine/value/document.h"

namespace usher::cluster {

// `actual`, which may be null, with what `planned` asks for; equal to `actual` when it needs no
// write. What others are known to add stays: labels, annotations, an injected caBundle, and
// namespaceSelector expressions that exclude by a label other than the namespace's name.
Document reconciled(Value actual, Value planned);

}  // namespace usher::cluster
