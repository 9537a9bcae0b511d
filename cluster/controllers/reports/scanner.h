#pragma once
#include <stop_token>

#include "cluster/controllers/reports/shared.h"

namespace usher::cluster::reports {

// One term of leadership. Follows the reports and every scanned resource, judges each object as it
// goes by, and queues those whose reports differ. Returns when the term is stopped.
void scan(Shared& shared, const std::stop_token& term);

}  // namespace usher::cluster::reports
