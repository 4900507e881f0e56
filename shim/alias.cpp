// The answers must hold between any two times in a call, so nothing here compares two addresses: a class is a
// set of underlying objects, the type and scope tags, and the bytes of its object that it can reach in any
// iteration.
#include "shim/alias.hpp"

#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

using namespace llvm;

namespace shim
{
// The matrix is square, so classes get coarser as they get many.
constexpr size_t BOUNDED_CLASS_LIMIT = 160, CLASS_LIMIT = 320, OBJECT_LIMIT = 8;

AliasClasses::AliasClasses(Function &function, Analyses &analyses, HiddenVariables &hidden)
    : function(function), analyses(analyses), hidden(hidden), classes(1)
{
    // A `restrict` scope that is opened in a loop says nothing about two different iterations.
    for (BasicBlock &block : function)
        if (analyses.loops.getLoopFor(&block))
            for (Instruction &instruction : block)
                if (auto *opening = dyn_cast<NoAliasScopeDeclInst>(&instruction))
                    repeated_scopes.insert(opening->getScopeList()->getOperand(0).get());
}

uint32_t AliasClasses::count() const
{
    return classes.size();
}

void AliasClasses::bound(Class &access, const Value *pointer, int64_t offset, uint64_t size)
{
    const Value *object = access.objects[0];
    if (!isa<GlobalVariable, AllocaInst, Argument>(object) || object->getType() != pointer->getType())
        return;
    ScalarEvolution &evolution = analyses.evolution;
    const SCEV *distance = evolution.getMinusSCEV(evolution.getSCEV(const_cast<Value *>(pointer)),
                                                  evolution.getSCEV(const_cast<Value *>(object)));
    if (isa<SCEVCouldNotCompute>(distance))
        return;
    ConstantRange range = evolution.getSignedRange(distance);
    constexpr int64_t REACH = 1 << 28; // beyond this, addresses might wrap
    if (range.getSignedMin().getSExtValue() < -REACH || range.getSignedMax().getSExtValue() > REACH)
        return;
    access.begin = range.getSignedMin().getSExtValue() + offset;
    access.end = range.getSignedMax().getSExtValue() + offset + int64_t(size);
}

uint32_t AliasClasses::classify(const Value *pointer, int64_t offset, uint64_t size, const AAMDNodes &tags,
                                const Value *&object)
{
    Class access;
    getUnderlyingObjects(pointer, access.objects, nullptr, 0);
    object = access.objects.size() == 1 ? access.objects[0] : nullptr;
    if (access.objects.size() > OBJECT_LIMIT)
        access.objects.clear();
    for (const Value *&candidate : access.objects)
        if (isa<LoadInst, CallInst, IntToPtrInst>(candidate) && !isa<IntrinsicInst>(candidate) &&
            !isNoAliasCall(candidate))
            candidate = unknown ? unknown : unknown = candidate;
    if (object && classes.size() < BOUNDED_CLASS_LIMIT)
        bound(access, pointer, offset, size);

    access.tags.TBAA = tags.TBAA;
    access.tags.NoAlias = tags.NoAlias;
    if (tags.Scope && none_of(tags.Scope->operands(),
                              [&](const MDOperand &scope) { return repeated_scopes.contains(scope.get()); }))
        access.tags.Scope = tags.Scope;

    for (uint32_t index = 0; index < classes.size(); index++) {
        const Class &known = classes[index];
        if (known.begin == access.begin && known.end == access.end && known.tags == access.tags &&
            known.objects == access.objects)
            return index;
    }
    if (classes.size() == CLASS_LIMIT)
        return 0;
    classes.push_back(access);
    return classes.size() - 1;
}

// Whether it is a variable whose address is never stored, passed or turned into a number.
bool AliasClasses::is_hidden(const Value *object)
{
    auto *variable = dyn_cast<GlobalVariable>(object);
    if (!variable || !variable->hasLocalLinkage())
        return false;
    auto [entry, is_new] = hidden.try_emplace(object, false);
    GlobalStatus status;
    if (is_new)
        entry->second = !GlobalStatus::analyzeGlobal(variable, status);
    return entry->second;
}

// A front end's promise that a load reads nothing that was stored earlier in this call.
static bool reads_no_store(const AAMDNodes &tags)
{
    return tags.Scope && any_of(tags.Scope->operands(), [](const MDOperand &scope) {
               return cast<MDNode>(scope)->getOperand(0).equalsStr("tta.reads_no_store");
           });
}

std::vector<uint8_t> AliasClasses::matrix()
{
    BasicAAResult basic(function.getDataLayout(), function, analyses.library, analyses.assumptions,
                        &analyses.dominators);
    TypeBasedAAResult types(false);
    ScopedNoAliasAAResult scopes;
    AAResults by_object(analyses.library), by_tag(analyses.library);
    by_object.addAAResult(basic);
    by_tag.addAAResult(types);
    by_tag.addAAResult(scopes);
    BatchAAResults batch(by_object);
    batch.enableCrossIterationMode();

    auto objects_meet = [&](const Value *left, const Value *right) {
        if (left == right)
            return true;
        if ((is_hidden(left) && isa<Argument, LoadInst>(right)) ||
            (is_hidden(right) && isa<Argument, LoadInst>(left)))
            return false;
        return batch.alias(MemoryLocation::getBeforeOrAfter(left), MemoryLocation::getBeforeOrAfter(right)) !=
               AliasResult::NoAlias;
    };
    auto classes_meet = [&](const Class &left, const Class &right) {
        if (left.objects.empty() || right.objects.empty())
            return true;
        if (left.objects == right.objects && (left.end <= right.begin || right.end <= left.begin))
            return false;
        return any_of(left.objects,
                      [&](const Value *one) {
                          return any_of(right.objects,
                                        [&](const Value *other) { return objects_meet(one, other); });
                      }) &&
               !by_tag.isNoAlias(MemoryLocation::getBeforeOrAfter(left.objects[0], left.tags),
                                 MemoryLocation::getBeforeOrAfter(right.objects[0], right.tags));
    };

    size_t size = classes.size();
    std::vector<uint8_t> meets(size * size, true);
    for (size_t row = 1; row < size; row++)
        for (size_t column = 1; column < row; column++)
            meets[row * size + column] = meets[column * size + row] =
                classes_meet(classes[row], classes[column]);
    for (size_t later = 1; later < size; later++)
        if (reads_no_store(classes[later].tags))
            for (size_t earlier = 1; earlier < size; earlier++)
                meets[earlier * size + later] = false;
    return meets;
}
} // namespace shim
