// Compiled once per instruction set. The build defines its namespace, its name and its table.
#include "kernels/combine.hpp"
#include "kernels/cross.hpp"
#include "kernels/loss.hpp"
#include "kernels/minibatch.hpp"
#include "kernels/solve.hpp"

namespace growmlp::cpu {
namespace GROWMLP_ISA {

template <class Real>
constexpr TileKernels<Real> kTileKernels{combine<Real>, cross<Real>, finish<Real>, multiply<Real>,
                                         compare_rows<Real>};

template <class Real>
constexpr TrainingKernels<Real> kTrainingKernels{pass_tile<Real>, step_part<Real>,
                                                 predict_batch<Real>};

}  // namespace GROWMLP_ISA

const Kernels GROWMLP_ISA_TABLE{GROWMLP_ISA_NAME,
                                GROWMLP_ISA::kTileKernels<double>,
                                GROWMLP_ISA::kTileKernels<float>,
                                GROWMLP_ISA::kTrainingKernels<double>,
                                GROWMLP_ISA::kTrainingKernels<float>,
                                GROWMLP_ISA::eliminate,
                                GROWMLP_ISA::substitute};

}  // namespace growmlp::cpu
