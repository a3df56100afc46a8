#pragma once

namespace growmlp::cli {

/// Makes the process end cleanly, however it was started and whatever signal ends it.
void prepare_process();

}  // namespace growmlp::cli
